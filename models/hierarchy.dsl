# A hierarchy: pupils' scores, with a mean for each school drawn from a common distribution.
# Write it as a textbook would; the compiler picks coordinates that sample well.
#   mcmc-run models/hierarchy.dsl --data models/hierarchy.csv
data score, school                              # school holds 1, 2, ..

mu ~ Normal(50, sd=20)
tau ~ HalfNormal(10)                            # spread between schools
sigma ~ HalfNormal(10)                          # spread within one
level[1:Max(school)] ~ Normal(mu, sd=tau)

score ~ Normal(level[school], sd=sigma)         # an array of indices gathers
report between_share = tau^2 / (tau^2 + sigma^2)
