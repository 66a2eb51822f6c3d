data { int n_y; int m_X; vector[n_y] y, w; matrix[n_y, m_X] X; }
parameters { real alpha; vector[m_X] beta; vector[2] gamma; real<lower=0> nu; }
model {
  alpha ~ normal(0, 5); beta ~ normal(0, 2); gamma ~ std_normal(); nu ~ gamma(2, 0.1);
  y ~ student_t(nu, alpha + X * beta, exp(gamma[1] + gamma[2] * w));
}
