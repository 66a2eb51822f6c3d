data k, g, x
t ~ Gamma(2, 1) in (0, 5)
a[1:Max(g)] ~ Normal(0, t^2)
fn F(p) = If(p > 0, p, 0)
k ~ Bernoulli(logit=a[g] + F(x))
