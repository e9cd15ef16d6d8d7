"""One model of the bench, for every exposure in time order, dark and all-on ones included:

    reading[t] = response(sum over k of memory[k] * (gain * light + background)[t - k - lag])
                 + noise[t], or else it is spoiled

where `light[t]` is what the pattern lets through of the image. A fault is a term of this model.
`fit.fit_bench` finds the terms, and `repairs.apply_repairs` inverts them.
"""
