# An ARMA(1,1) series. Each shock depends on the one before, so the loop holds a recurrence.
#   mcmc-run models/time_series.dsl --data models/time_series.csv
data y
T = Length(y)

mu ~ Normal(0, sd=10)
phi ~ Uniform(-1, 1)                            # stationary
theta ~ Uniform(-1, 1)                          # invertible
sigma ~ HalfNormal(2)

expected[1] = mu
for t in 2:T {
  expected[t] = mu + phi*(y[t-1] - mu) + theta*(y[t-1] - expected[t-1])
}
y ~ Normal(expected, sd=sigma)

report next_expected = mu + phi*(y[T] - mu) + theta*(y[T] - expected[T])
