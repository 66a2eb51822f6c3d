data { int n_y; int m_X; array[n_y] int y; matrix[n_y, m_X] X; }
transformed data { int K = max(y); }
parameters { matrix[m_X, K - 1] B; }
model {
  to_vector(B) ~ normal(0, 2);
  y ~ categorical_logit_glm(X, rep_vector(0, K), append_col(rep_vector(0, m_X), B));
}
