# Capture and recapture. Survival depends on an animal's mass, and the chance of capture on the occasion.
data y, last, mass
a[1:2] ~ Normal(0, 2^2)
p[1:Cols(y)] ~ Beta(2, 2)
T = Cols(y)
for i in 1:Rows(y) {
  survival = Logistic(a[1] + a[2]*mass[i])
  unseen[i, 1] = 1
  for k in 1:T {
    unseen[i, k+1] = 1 - survival + survival*(1 - p[T+1-k])*unseen[i, k]
  }
  for t in 1:last[i] {
    y[i, t] ~ Bernoulli(p[t])
  }
  loglik last[i]*Log(survival) + Log(unseen[i, T+1-last[i]])
}
