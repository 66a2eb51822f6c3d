# A generalised linear model: deaths among insects at each dose, with a logit link.
# For counts, write y ~ Poisson(log=..) or y ~ NegBinomial(log=.., phi) in the same way.
#   mcmc-run models/glm.dsl --data models/glm.csv
data dead, exposed, log_dose

alpha ~ Normal(0, sd=5)
beta ~ Normal(0, sd=5)
dead ~ Binomial(exposed, logit=alpha + beta*log_dose)

report median_lethal_dose = Exp(-alpha/beta)
