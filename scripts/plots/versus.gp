# One GPU against another. $data has a row for each of `names`: row, then the geometric mean, least and most of its
# speed-ups. `bandwidths` is the ratio of the GPUs' memory limits, and `other` names the GPU that counts as 1.

stats $data using 4 name 'speedups' nooutput
eval name_rows
set xrange [0 : max(max(speedups_max, bandwidths), 1) * 1.15]
set xlabel (modelled ? 'modelled ' : '') . 'speed-up over ' . other
set format x '%gx'
set arrow from 1, graph 0 to 1, graph 1 nohead linecolor rgb ink
set arrow from bandwidths, graph 0 to bandwidths, graph 1 nohead linewidth 1.5 linecolor rgb colour(2)
set errorbars 0.6

plot $data using 2:1:3:4 with xerrorbars linecolor rgb colour(1) linewidth 1.6 pointtype shape(1) pointsize 0.8 \
        title 'mean and range', \
    keyentry with lines linewidth 1.5 linecolor rgb colour(2) title 'ratio of bandwidths'
