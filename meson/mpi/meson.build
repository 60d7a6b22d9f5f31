# Finds MPI. Sets mpi, mpirun, with_mpi and mpi_env.
mpi = dependency('mpi', language: 'c', include_type: 'system', required: get_option('mpi'))
mpirun = find_program('mpirun', required: false)
with_mpi = mpi.found() and mpirun.found()

# Tests and benchmarks stay on this machine, and go between ranks over TCP as they would between nodes.
mpi_env = {
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_btl': 'tcp,self',
  'OMPI_MCA_btl_tcp_if_include': 'lo',
  'OMPI_MCA_hwloc_base_binding_policy': 'none',
  'OMPI_MCA_oob_tcp_if_include': 'lo',
  'OMPI_MCA_pml': 'ob1',
  'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'PRTE_MCA_hwloc_default_binding_policy': 'none',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
}
