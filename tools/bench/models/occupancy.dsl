# Site occupancy with imperfect detection. Whether each site is occupied is summed out.
data y, forest, wind
a[1:2] ~ Normal(0, 2^2)
b[1:2] ~ Normal(0, 2^2)
for i in 1:Rows(y) {
  z[i] ~ Bernoulli(logit=a[1] + a[2]*forest[i])
  for j in 1:Cols(y) {
    y[i, j] ~ Bernoulli(z[i] * Logistic(b[1] + b[2]*wind[i, j]))
  }
}
