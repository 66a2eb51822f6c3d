# Weibull survival times, some of which were still running when the study ended.
#   mcmc-run models/survival.dsl --data models/survival.csv
data months, died, treated

shape ~ Gamma(2, 1)
baseline ~ Normal(3, sd=2)
effect ~ Normal(0, sd=1)

for i in 1:Length(months) {
  life = Exp(baseline + effect*treated[i])      # local to this pass of the loop
  if died[i] == 1 {
    months[i] ~ Weibull(shape, life)
  } else {
    loglik LogCcdf(months[i], Weibull(shape, life))   # all we know: it lasted longer
  }
}
report hazard_ratio = Exp(-shape*effect)
