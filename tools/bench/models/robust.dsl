# Regression with heavy tails and a spread that changes with a covariate.
data y, X, w
alpha ~ Normal(0, 5^2)
beta[1:Cols(X)] ~ Normal(0, 2^2)
gamma[1:2] ~ Normal(0, 1)
nu ~ Gamma(2, 0.1)
y ~ StudentT(nu, alpha + X @ beta, Exp(gamma[1] + gamma[2]*w))
