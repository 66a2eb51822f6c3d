data { int n_y; int m_X; vector[n_y] y; matrix[n_y, m_X] X; }
parameters { real alpha; real<lower=0> ridge; vector[m_X] beta; real<lower=0> scale; }
model {
  alpha ~ normal(0, 20); ridge ~ normal(0, 5); beta ~ normal(0, ridge); scale ~ normal(0, 5);
  y ~ double_exponential(alpha + X * beta, scale);
}
