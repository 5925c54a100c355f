# References are loaded with dlopen and call back into the program (include/fusetune/reference.h).
override LDFLAGS += '-Wl,--export-dynamic-symbol=ft_*'
