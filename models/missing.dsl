# Regression in which some cells of both columns are NA. A missing value left of ~ is an unknown,
# so giving the predictor a distribution is all it takes. No row is dropped.
#   mcmc-run models/missing.dsl --data models/missing.csv
data x, y

x_mean ~ Normal(0, sd=10)
x_spread ~ HalfNormal(5)
x ~ Normal(x_mean, sd=x_spread)

alpha ~ Normal(0, sd=10)
beta ~ Normal(0, sd=5)
sigma ~ HalfNormal(5)
y ~ Normal(alpha + beta*x, sd=sigma)
