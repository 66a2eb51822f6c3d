# Deaths after surgery in twelve hospitals, whose rates are pooled.
data deaths, operations
mu ~ Normal(0, 3^2)
sigma ~ HalfNormal(1)
b[1:Length(deaths)] ~ Normal(mu, sd=sigma)
deaths ~ Binomial(operations, logit=b)
