# What all figures share. A figure's own script sets `file`, `heading`, `height` and `modelled`, then loads this.

min(a, b) = a < b ? a : b
max(a, b) = a > b ? a : b

set encoding utf8
set terminal svg size 640, height font 'Helvetica,Arial,sans-serif,13' noenhanced background rgb 'white'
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
set label heading at screen 0, 1 offset 1, -1.1 font ':Bold,14' textcolor rgb ink
if (modelled) {
    set label 'MODELLED on the simulator, not measured on a GPU' at screen 0, 1 offset 1, -2.3 \
        font ':Bold,12' textcolor rgb caution
}

set border 3 linecolor rgb muted
set tics nomirror out scale 0.5, 0 textcolor rgb muted
set xlabel textcolor rgb ink
set ylabel textcolor rgb ink
set grid linetype 1 linecolor rgb faint
set key below horizontal Left reverse samplen 2 textcolor rgb ink
set datafile missing 'nan'

# Labels the rows 1, 2, ... of a figure from the array `names`, the first on top.
name_rows = "set ytics () scale 0 textcolor rgb ink; set yrange [|names| + 0.6 : 0.4]; set grid noytics; " . \
            "set lmargin widest * 0.85 + 3; do for [i = 1 : |names|] { set ytics add (literal(names[i]) i) }"

# A tic's label is a format, in which a percent sign must be doubled.
literal(text) = (at = strstrt(text, '%')) ? text[1 : at] . '%' . literal(text[strstrt(text, '%') + 1 : *]) : text
