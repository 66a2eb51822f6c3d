# Ten means with wide priors and one datum each.
t[1:10] ~ Normal(0, 10^2)
y = Fill(0, 10)
y ~ Normal(t, 1)
