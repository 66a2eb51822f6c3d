# Regression with a Gaussian process. The curve is integrated out, so its covariance and the noise add.
#   mcmc-run models/gaussian_process.dsl --data models/gaussian_process.csv
data x, y
N = Length(x)

reach ~ InvGamma(5, 5)                          # the length scale
height ~ LogNormal(0, sd=1)
noise ~ HalfNormal(1)

fn Kernel(d) = height^2 * Exp(-(d/reach)^2 / 2)
for i in 1:N {
  for j in 1:N {
    K[i, j] = Kernel(x[i] - x[j]) + If(i == j, noise^2, 0)
  }
}
y ~ MultiNormal(Fill(0, N), K)
