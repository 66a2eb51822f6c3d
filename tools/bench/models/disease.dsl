# Disease counts on a map, with an intrinsic autoregression over the pairs of neighbours.
data cases, expected, x, left, right
alpha ~ Normal(0, 2^2)
beta ~ Normal(0, 1)
sigma ~ HalfNormal(1)
param phi[Length(cases)]
logprior -Sum((phi[left] - phi[right])^2) / 2 - Sum(phi)^2 / (2 * Length(cases))
cases ~ Poisson(log=Log(expected) + alpha + beta*x + sigma*phi)
