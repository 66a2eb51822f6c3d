# Neal's funnel in ten dimensions. The spread of each x changes several thousandfold over the
# range of v, so no one step size suits it. The marginal of v is exactly Normal(0, 3^2).
v ~ Normal(0, 3^2)          # the second argument is the variance
x[1:9] ~ Normal(0, Exp(v))
