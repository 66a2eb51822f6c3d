/* The C interface of BridgeStan 2.9, which a standalone library exports. A call that fails returns null or
 * -1, and sets `*message`, if `message` is not null, to text for bs_free_error_msg. Arrays are column-major.
 * Constants are kept whatever `propto` is. Reported variables are the generated quantities. */
#pragma once

#include "funnel/error.h"

typedef struct bs_model bs_model;
typedef struct Rng bs_rng;

FUNNEL_API extern const int bs_major_version, bs_minor_version, bs_patch_version;

/* `data` is null, empty, JSON text or the name of a .json file, and must agree with the built-in data. */
FUNNEL_API bs_model *bs_model_construct(const char *data, unsigned seed, char **message);
FUNNEL_API void bs_model_destruct(bs_model *model);
FUNNEL_API bs_rng *bs_rng_construct(unsigned seed, char **message);
FUNNEL_API void bs_rng_destruct(bs_rng *rng);
FUNNEL_API void bs_free_error_msg(char *message);
FUNNEL_API int bs_set_print_callback(void (*print)(const char *text, size_t length), char **message);

FUNNEL_API const char *bs_name(const bs_model *model);
FUNNEL_API const char *bs_model_info(const bs_model *model);
FUNNEL_API const char *bs_param_names(const bs_model *model, bool transformed, bool generated);
FUNNEL_API const char *bs_param_unc_names(const bs_model *model);
FUNNEL_API int bs_param_num(const bs_model *model, bool transformed, bool generated);
FUNNEL_API int bs_param_unc_num(const bs_model *model);

FUNNEL_API int bs_param_constrain(bs_model *model, bool transformed, bool generated, const double *point,
                                  double *values, bs_rng *rng, char **message);
FUNNEL_API int bs_param_unconstrain(bs_model *model, const double *values, double *point, char **message);
FUNNEL_API int bs_param_unconstrain_json(bs_model *model, const char *json, double *point, char **message);
FUNNEL_API int bs_param_initialize(bs_model *model, const char *json, bs_rng *rng, double radius, int tries,
                                   bool jacobian, double *point, char **message);

FUNNEL_API int bs_log_density(bs_model *model, bool propto, bool jacobian, const double *point, double *logp,
                              char **message);
FUNNEL_API int bs_log_density_gradient(bs_model *model, bool propto, bool jacobian, const double *point,
                                       double *logp, double *grad, char **message);
FUNNEL_API int bs_log_density_hessian(bs_model *model, bool propto, bool jacobian, const double *point,
                                      double *logp, double *grad, double *hessian, char **message);
FUNNEL_API int bs_log_density_hessian_vector_product(bs_model *model, bool propto, bool jacobian,
                                                     const double *point, const double *vector, double *logp,
                                                     double *product, char **message);
