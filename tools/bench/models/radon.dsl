# Varying intercepts and slopes over counties.
data log_radon, floor_measure, county_idx
J = Max(county_idx)
mu_a ~ Normal(0, 10^2)
mu_b ~ Normal(0, 10^2)
sigma_a ~ HalfNormal(1)
sigma_b ~ HalfNormal(1)
sigma_y ~ HalfNormal(1)
a[1:J] ~ Normal(mu_a, sd=sigma_a)
b[1:J] ~ Normal(mu_b, sd=sigma_b)
log_radon ~ Normal(a[county_idx] + b[county_idx]*floor_measure, sd=sigma_y)
