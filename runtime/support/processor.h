/* Lets plain loops use wider vectors where the processor has them. */
#pragma once

/* Compiles a function for each kind of processor. ThreadSanitizer cannot start if a choice is made at load.
 */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FOR_EACH_PROCESSOR __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif
