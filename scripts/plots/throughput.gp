# Speed against size. $data has a block for each of `names`: work, rate. `limit` is the GPU's, and `joined` draws lines.

stats $data using 1:2 name 'all' nooutput
set rmargin 4
set logscale x 2
set xrange [all_min_x / 2.01 : all_max_x * 2.01]
set yrange [0 : max(all_max_y, limit) * 1.12]
if (in_bytes) {
    set format x '%.0b %BB'
    set xlabel 'least bytes moved'
} else {
    set logscale x 10
    set format x '%.0s %c'
    set xlabel 'floating-point operations'
}
set ylabel (modelled ? 'modelled ' : '') . (in_bytes ? 'GB/s' : 'TFLOP/s')

if (limit > 0) {
    set arrow from graph 0, first limit to graph 1, first limit nohead linecolor rgb ink
    set label sprintf(in_bytes ? 'memory limit, %.0f GB/s' : 'arithmetic limit, %.1f TFLOP/s', limit) \
        at graph 0, first limit offset 1, 0.6 font ',12' textcolor rgb ink
}

if (joined) { set style data linespoints } else { set style data points }
plot for [i = 1 : |names|] $data index i - 1 using 1:2 \
    linecolor rgb colour(i) linewidth 1.6 dashtype dashes pointtype shape(i) pointsize 0.7 title names[i]
