# Multinomial logistic regression, with the first class as the reference.
data y, X
for k in 1:Cols(X) {
  B[k, 1:Max(y) - 1] ~ Normal(0, 2^2)
}
for i in 1:Length(y) {
  y[i] ~ Categorical(logit=Concat(0, X[i] @ B))
}
