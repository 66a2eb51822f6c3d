# Yearly counts whose rate changes once. The year of the change is a discrete parameter:
# it is summed out while sampling, and drawn back because it is reported.
#   mcmc-run models/change_point.dsl --data models/change_point.csv
data accidents
T = Length(accidents)

before ~ Exponential(0.2)
after ~ Exponential(0.2)
change ~ DiscreteUniform(1, T)

for t in 1:T {
  accidents[t] ~ Poisson(If(t < change, before, after))
}
report change
