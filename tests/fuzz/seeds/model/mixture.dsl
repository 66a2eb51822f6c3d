data y, N
param c[2] ordered
w ~ Dirichlet(Vector(1, 1))
for i in 1:N {
  z[i] ~ Categorical(w)
  y[i] ~ Normal(c[z[i]], 1)
}
report z
