data { int n_y; int m_y; array[n_y, m_y] int y; vector[n_y] forest; matrix[n_y, m_y] wind; }
transformed data {
  int S = 0;
  for (i in 1:n_y) S += max(y[i]);
  array[S] int seen; array[n_y - S] int unseen;
  int s = 0;
  for (i in 1:n_y) {
    s += max(y[i]);
    if (max(y[i])) seen[s] = i; else unseen[i - s] = i;
  }
  array[S * m_y] int y_seen = to_array_1d(y[seen]);
  matrix[S * m_y, 1] wind_seen = to_matrix(to_vector(wind[seen]'));
  matrix[S, 1] forest_seen = to_matrix(forest[seen]);
  matrix[n_y - S, m_y] wind_unseen = wind[unseen];
  vector[n_y - S] forest_unseen = forest[unseen];
}
parameters { vector[2] a, b; }
model {
  vector[n_y - S] u = a[1] + a[2] * forest_unseen;
  a ~ normal(0, 2); b ~ normal(0, 2);
  1 ~ bernoulli_logit_glm(forest_seen, a[1], a[2:2]);
  y_seen ~ bernoulli_logit_glm(wind_seen, b[1], b[2:2]);
  target += sum(log1p_exp(u - log1p_exp(b[1] + b[2] * wind_unseen) * rep_vector(1, m_y))) - sum(log1p_exp(u));
}
