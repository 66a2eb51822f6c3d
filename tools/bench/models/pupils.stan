data { int n_y; int m_X; vector[n_y] y, intake, band; matrix[n_y, m_X] X; array[n_y] int school; }
transformed data { int J = max(school); }
parameters { vector[m_X] beta; vector[3] gamma; vector[2] spread; vector<lower=0>[3] s; cholesky_factor_corr[3] L; matrix[J, 3] z; }
transformed parameters { matrix[J, 3] a = rep_matrix(gamma', J) + z * diag_pre_multiply(s, L)'; }
model {
  beta ~ std_normal(); gamma ~ std_normal(); spread ~ std_normal(); s ~ std_normal();
  L ~ lkj_corr_cholesky(2); to_vector(z) ~ std_normal();
  y ~ normal_id_glm(X, a[school, 1] + a[school, 2] .* intake + a[school, 3] .* band, beta, exp(spread[1] + spread[2] * intake));
}
