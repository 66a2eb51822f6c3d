# Logistic regression on a matrix of covariates.
data y, X
beta[1:Cols(X)] ~ Normal(0, 2.5^2)
y ~ Bernoulli(logit=X @ beta)
