# Logistic regression on an exposure that is measured twice, with error.
data y, first, second
mu ~ Normal(0, 2^2)
s[1:2] ~ HalfNormal(1)
b[1:2] ~ Normal(0, 2^2)
level[1:Length(y)] ~ Normal(mu, sd=s[1])
first ~ Normal(level, sd=s[2])
second ~ Normal(level, sd=s[2])
y ~ Bernoulli(logit=b[1] + b[2]*level)
