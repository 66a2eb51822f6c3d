# A meta-analysis of two-arm trials, with a log odds ratio for each.
data control, treated, size
mu ~ Normal(0, 2^2)
tau ~ HalfNormal(1)
base[1:Length(size)] ~ Normal(-1, 2^2)
effect[1:Length(size)] ~ Normal(mu, sd=tau)
control ~ Binomial(size, logit=base)
treated ~ Binomial(size, logit=base + effect)
