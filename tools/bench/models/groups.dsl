# Binary outcomes with an intercept for each group.
data y, x, group
mu ~ Normal(0, 2^2)
beta ~ Normal(0, 2^2)
tau ~ HalfNormal(1)
a[1:Max(group)] ~ Normal(mu, sd=tau)
y ~ Bernoulli(logit=a[group] + beta*x)
