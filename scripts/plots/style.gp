# What all figures share. A figure's own script sets `file`, `heading`, `height` and `modelled`, then loads this.

min(a, b) = a < b ? a : b
max(a, b) = a > b ? a : b

set encoding utf8
set terminal svg size 640, height font 'Arial,13' noenhanced background rgb 'white'
set output file

ink = '#1f2933'
muted = '#66707a'
faint = '#e3e7eb'
alarm = '#c62828'
caution = '#b45309'

# Okabe and Ito's colours, which stay apart for the colour-blind.
array palette[7] = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#555555']
colour(i) = palette[(i - 1) % |palette| + 1]

# Whatever is modelled has hollow points, dashed lines and a warning above it.
array shapes[5] = [7, 5, 9, 13, 11]
shape(i) = shapes[(i - 1) % |shapes| + 1] - modelled
dashes = modelled ? 2 : 1

set tmargin modelled ? 4.0 : 2.8
set label heading at screen 0, 1 offset 1, -1.1 font 'Arial bold,14' textcolor rgb ink
if (modelled) {
    set label 'MODELLED on the simulator, not measured on a GPU' at screen 0, 1 offset 1, -2.3 \
        font 'Arial bold,12' textcolor rgb caution
}

set border 3 linecolor rgb muted
set tics nomirror out scale 0.5, 0 textcolor rgb muted
set xtics offset 0, 0.4
set ytics offset 0.6, 0
set xlabel offset 0, 1 textcolor rgb ink
set ylabel textcolor rgb ink
set grid linetype 1 linecolor rgb faint
set key below horizontal Left reverse samplen 2 height 0.8 textcolor rgb ink
set datafile missing 'nan'

# Labels the rows 1, 2, ... of a figure from the array `names`, the first on top. They are not tics, whose labels gnuplot
# takes for formats and cuts short.
name_rows = "unset ytics; set yrange [|names| + 0.6 : 0.4]; set lmargin widest * 0.85 + 3; " . \
            "do for [i = 1 : |names|] { set label names[i] at graph 0, first i right offset -1, 0 textcolor rgb ink }"
