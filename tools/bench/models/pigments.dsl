# Peak wavelengths from two kinds of cell, the second some way above the first.
data y
low ~ Normal(535, sd=10)
gap ~ Gamma(6, 0.5)
sigma ~ HalfNormal(5)
share ~ Beta(5, 5)
for i in 1:Length(y) {
  z[i] ~ Bernoulli(share)
  y[i] ~ Normal(low + gap*z[i], sd=sigma)
}
