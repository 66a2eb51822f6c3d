# Site occupancy: a species that is present may still go unseen on every visit.
#   mcmc-run models/occupancy.dsl --data models/occupancy.csv
data sightings, visits, forest

alpha ~ Normal(0, sd=2)
beta ~ Normal(0, sd=2)
detection ~ Beta(1, 1)

for i in 1:Length(sightings) {
  present[i] ~ Bernoulli(logit=alpha + beta*forest[i])      # summed out
  sightings[i] ~ Binomial(visits[i], present[i]*detection)
}
report occupied_sites = Sum(present)
