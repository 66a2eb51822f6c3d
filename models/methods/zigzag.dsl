# A curved ridge, for the Zig-Zag process. E x = 0, E y = 0.5 and Var y = 1.5.
#   mcmc-run models/methods/zigzag.dsl --sampler zigzag
x ~ Normal(0, 1)
y ~ Normal(x^2 / 2, 1)
