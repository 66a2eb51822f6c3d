# Cox regression as a counting process: one row for each patient at risk at each time of failure.
data failed, period, dose
beta ~ Normal(0, 2^2)
hazard[1:Max(period)] ~ Gamma(1, 5)
failed ~ Poisson(Exp(beta*dose) * hazard[period])
