# Writes the header from a store as a step of the build, which needs no GPU.
#
#     fusetune sweep layer_norm --dtype f32 --db fusetune.db
#     cmake -B out -DFUSETUNE=/path/to/fusetune && cmake --build out && out/replay
#
# With a store from the simulator, add -DMODELLED=ON -DLIBCUDA=/path/to/build/sim/libcuda.so.

cmake_minimum_required(VERSION 3.18)
project(replay LANGUAGES CXX)

set(STORE "${CMAKE_CURRENT_SOURCE_DIR}/fusetune.db" CACHE FILEPATH "The store of tuning results")
option(MODELLED "Take the simulator's winners" OFF)
find_program(FUSETUNE fusetune REQUIRED)
find_path(CUDA_HEADERS cuda.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include REQUIRED)
find_library(LIBCUDA cuda PATHS "${CUDA_HEADERS}/../lib64/stubs" REQUIRED)

add_custom_command(
  OUTPUT tuned.h
  COMMAND "${FUSETUNE}" dispatch layer_norm --db "${STORE}" --prefix model -o tuned.h $<$<BOOL:${MODELLED}>:--modelled>
  DEPENDS "${STORE}" "${FUSETUNE}"
  COMMAND_EXPAND_LISTS VERBATIM)

# The binaries are compiled in a file of their own, and again only when the store changes.
add_library(tuned tuned.cpp tuned.h)
target_compile_features(tuned PUBLIC cxx_std_17)
target_include_directories(tuned PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(tuned SYSTEM PUBLIC "${CUDA_HEADERS}")
target_link_libraries(tuned PUBLIC "${LIBCUDA}")

add_executable(replay replay.cpp)
target_link_libraries(replay PRIVATE tuned)
