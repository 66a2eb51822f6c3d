# Student's t in 100 dimensions with 100 degrees of freedom, as an energy. Each variance is 100/98.
#   mcmc-run models/methods/stereographic.dsl --sampler stereographic
param x[100]
100 Log(1 + Sum(x^2) / 100)
