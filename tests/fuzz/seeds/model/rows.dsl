data r, c, j
s ~ HalfNormal(1); a[1:Max(j)] ~ Normal(0, sd=s); b ~ Normal(0, 1)
c ~ Poisson(Exp(a[j] + b))
r ~ StudentT(s + 1, a[j] + b*c, Exp(b*r))
##
