data y, X, K
b[1:K] ~ StudentT(3, 0, 1)
s ~ HalfNormal(1)
y ~ Normal(X @ b, sd=s)
report r = Max(b) - Mean(y[2:3])
