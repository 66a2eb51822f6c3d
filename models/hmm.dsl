# A hidden Markov model: counts from a source that is either quiet or busy.
# The states are summed out in time linear in the length of the series.
#   mcmc-run models/hmm.dsl --data models/hmm.csv
data count

param log_rate[2] ordered
log_rate ~ Normal(1, sd=2)
for k in 1:2 {
  move[k] ~ Dirichlet(Vector(1, 1))             # row k: where state k goes next
}

state[1] ~ Categorical(Vector(0.5, 0.5))
for t in 2:Length(count) {
  state[t] ~ Categorical(move[state[t-1]])
}
for t in 1:Length(count) {
  count[t] ~ Poisson(log=log_rate[state[t]])
}
