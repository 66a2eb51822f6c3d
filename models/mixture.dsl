# A mixture of two normals. The labels z are discrete, and the compiler sums them out.
# Add `report z` to draw them back.
#   mcmc-run models/mixture.dsl --data models/mixture.csv
data y

param mu[2] ordered                             # tells the components apart
mu ~ Normal(0, sd=5)
sigma[1:2] ~ LogNormal(0, sd=1)
weight ~ Dirichlet(Vector(2, 2))

for i in 1:Length(y) {
  z[i] ~ Categorical(weight)
  y[i] ~ Normal(mu[z[i]], sd=sigma[z[i]])
}
