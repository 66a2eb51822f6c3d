# Linear regression: crop yield against rain and fertiliser.
#   mcmc-run models/regression.dsl --data models/regression.csv
data yield, rain = "Rain (cm)", fertiliser      # quotes name a column that is no legal name

intercept ~ Normal(0, sd=20)
slope[1:2] ~ Normal(0, sd=5)
sigma ~ HalfNormal(5)                           # positive, because its prior is

# Arithmetic and ~ work on whole columns.
yield ~ Normal(intercept + slope[1]*rain + slope[2]*fertiliser, sd=sigma)
