# A queue with one server, of which only the gaps between departures are seen. They have no likelihood in closed
# form, but are easy to simulate.
#   mcmc-abc models/methods/abc.dsl --data models/methods/abc.csv --latent "arrival work"
data gap
n = Length(gap)
rate ~ Uniform(0.05, 1)                    # of arrivals
service ~ Uniform(0.5, 6)                  # the mean time; each takes from half to one and a half times it

arrival[1:n] ~ Exponential(rate)
work[1:n] ~ Uniform(0.5, 1.5)
comes = CumSum(arrival)
leaves[1] = 0
for i in 1:n {
    leaves[i + 1] = Max(leaves[i], comes[i]) + service * work[i]
}
gap ~ Normal(leaves[2:n + 1] - leaves[1:n], sd=0.05)    # the clock's error

report mean_gap = Mean(gap)
report pace = Mean(1 / gap)
