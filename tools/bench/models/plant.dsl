# A short regression with Laplace errors and a ridge prior.
data y, X
alpha ~ Normal(0, 20^2)
ridge ~ HalfNormal(5)
beta[1:Cols(X)] ~ Normal(0, sd=ridge)
scale ~ HalfNormal(5)
y ~ Laplace(alpha + X @ beta, scale)
