# References are loaded with dlopen and call back into the program (include/fusetune/reference.h). Nothing in the program
# itself uses those functions, so one is named to pull them out of the archive.
override LDFLAGS += '-Wl,--export-dynamic-symbol=ft_*' -Wl,--undefined=ft_dim
