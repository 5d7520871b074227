#include "report/rate.h"

#include <math.h>

#define ALPHA 0.05

/* P(X <= k) for X of Binomial(n, p), summed outwards from k until the terms no longer matter. */
static double at_most(uint64_t k, uint64_t n, double p)
{
    if (k >= n)
        return 1;
    if ((double)k > (double)n * p)
        return 1 - at_most(n - k - 1, n, 1 - p);
    int sign;
    double hits = (double)k, misses = (double)(n - k);
    double term = exp(lgamma_r(hits + misses + 1, &sign) - lgamma_r(hits + 1, &sign) -
                      lgamma_r(misses + 1, &sign) + hits * log(p) + misses * log1p(-p));
    double sum = term;
    for (uint64_t i = k; i > 0 && term > sum * 1e-17; i--) {
        term *= (double)i / (double)(n - i + 1) * (1 - p) / p;
        sum += term;
    }
    return sum;
}

/* The rate at which so few hits would have a chance of ALPHA. */
static double upper_bound(uint64_t hits, uint64_t cases)
{
    if (hits >= cases)
        return 1;
    double low = (double)hits / (double)cases, high = 1;
    for (int step = 0; step < 50; step++) {
        double middle = (low + high) / 2;
        *(at_most(hits, cases, middle) > ALPHA ? &low : &high) = middle;
    }
    return high;
}

struct rate rate_of(double hits, uint64_t cases)
{
    if (cases == 0)
        return (struct rate){.upper95 = 1};
    /* A sum of thirds may miss its whole number by a hair. */
    if (fabs(hits - round(hits)) < 1e-6)
        hits = round(hits);
    return (struct rate){cases, hits, hits / (double)cases,
                         1 - upper_bound(cases - (uint64_t)floor(hits), cases),
                         upper_bound((uint64_t)ceil(hits), cases)};
}

uint64_t clean_cases_needed(double limit)
{
    double cases = limit >= 1 ? 0 : ceil(log(ALPHA) / log1p(-limit));
    return limit > 0 && cases < 1e18 ? (uint64_t)cases : UINT64_MAX;
}

double sign_test(uint64_t one_way, uint64_t other_way)
{
    return fmin(1, 2 * at_most(one_way < other_way ? one_way : other_way, one_way + other_way, 0.5));
}
