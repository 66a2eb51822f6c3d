# A Poisson regression. Its posterior is nearly normal, but the uncentred `depth` correlates the coefficients, so
# laplace and advi-full are trusted and advi is not.
#   mcmc-approximate models/methods/approximate.dsl --data models/methods/approximate.csv --method laplace
data depth, catch
intercept ~ Normal(0, 5^2)
slope ~ Normal(0, 1)
catch ~ Poisson(log = intercept + slope * depth)
