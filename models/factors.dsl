# Text columns as factors. Their labels appear in the results, as in variety_mean[Maris].
#   mcmc-run models/factors.dsl --data models/factors.csv
data weight, variety                            # codes 1, 2, .. in sorted order
data water levels ("low", "medium", "high")     # codes in this order

variety_mean[1:Max(variety)] ~ Normal(10, sd=10)
gain[1:2] ~ Normal(0, sd=5)                     # over low watering
sigma ~ HalfNormal(3)

expected = variety_mean[variety]
  + gain[1]*(water == "medium") + gain[2]*(water == "high")
weight ~ Normal(expected, sd=sigma)
