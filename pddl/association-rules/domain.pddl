(define (domain knowledge-discovery)
  (:requirements :strips :typing :action-costs)
  (:types
    Knowledge - object
    Dataset - Knowledge
    Dataset_SingleRelationKnowledge - Dataset
    Table - Dataset
    Transactions - Dataset
    MiningResult - Knowledge
    MiningResult_contains_AssociationRule - MiningResult
    goal - object
  )
  (:constants
    goal-MiningResult_contains_AssociationRule no-goal - goal
  )
  (:predicates
    (available ?x - object)
    (achieved ?g - goal)
    (is-Transactions ?x1 - object)
    (Apriori-makes ?x1 - object)
    (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?x1 - object)
    (BinExpansion-makes ?x1 ?x2 - object)
    (is-Dataset_SingleRelationKnowledge_format_CSV ?x1 - object)
    (CSVReader-makes ?x1 ?x2 - object)
    (is-Table ?x1 - object)
    (CalendarEncoder-makes ?x1 ?x2 - object)
    (is-Table_dates_Absent_Encoded ?x1 - object)
    (CharacterNGramEncoder-makes ?x1 ?x2 - object)
    (CyclicDateEncoder-makes ?x1 ?x2 - object)
    (EqualFrequencyDiscretiser-makes ?x1 ?x2 - object)
    (EqualWidthDiscretiser-makes ?x1 ?x2 - object)
    (FactorAnalysis-makes ?x1 ?x2 - object)
    (FeatureAgglomeration-makes ?x1 ?x2 - object)
    (is-Table_dates_Absent_Encoded_text_Absent_Encoded ?x1 - object)
    (FrequencyEncoder-makes ?x1 ?x2 - object)
    (is-NumericTable ?x1 - object)
    (IterativeImputer-makes ?x1 ?x2 - object)
    (KernelExpansion-makes ?x1 ?x2 - object)
    (LatentSemanticEncoder-makes ?x1 ?x2 - object)
    (is-CompleteTable_NumericTable ?x1 - object)
    (MaxAbsScaler-makes ?x1 ?x2 - object)
    (MeanImputer-makes ?x1 ?x2 - object)
    (MedianImputer-makes ?x1 ?x2 - object)
    (MinMaxScaler-makes ?x1 ?x2 - object)
    (NeighbourImputer-makes ?x1 ?x2 - object)
    (OneHotEncoder-makes ?x1 ?x2 - object)
    (OrdinalEncoder-makes ?x1 ?x2 - object)
    (PCA-makes ?x1 ?x2 - object)
    (PolynomialExpansion-makes ?x1 ?x2 - object)
    (PowerScaler-makes ?x1 ?x2 - object)
    (QuantileScaler-makes ?x1 ?x2 - object)
    (RandomProjection-makes ?x1 ?x2 - object)
    (RobustScaler-makes ?x1 ?x2 - object)
    (SplineExpansion-makes ?x1 ?x2 - object)
    (StandardScaler-makes ?x1 ?x2 - object)
    (is-Table_numbers_Absent ?x1 - object)
    (TableToTransactions-makes ?x1 - object)
    (TfidfEncoder-makes ?x1 ?x2 - object)
    (TruncatedSVD-makes ?x1 ?x2 - object)
    (VarianceFilter-makes ?x1 ?x2 - object)
  )
  (:functions (total-cost) - number)

  ; urn:kdplan:kd#Apriori
  (:action Apriori
    :parameters (?in - Transactions ?out - MiningResult_contains_AssociationRule)
    :precondition (and (available ?in) (is-Transactions ?in) (Apriori-makes ?out))
    :effect (and (available ?out)
      (achieved goal-MiningResult_contains_AssociationRule)
      (increase (total-cost) 1)))

  ; urn:kdplan:kd#BinExpansion
  (:action BinExpansion
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (BinExpansion-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#CSVReader
  (:action CSVReader
    :parameters (?in - Dataset_SingleRelationKnowledge ?out - Table)
    :precondition (and (available ?in)
      (is-Dataset_SingleRelationKnowledge_format_CSV ?in)
      (CSVReader-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#CalendarEncoder
  (:action CalendarEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-Table ?in) (CalendarEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#CharacterNGramEncoder
  (:action CharacterNGramEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded ?in)
      (CharacterNGramEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#CyclicDateEncoder
  (:action CyclicDateEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-Table ?in) (CyclicDateEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#EqualFrequencyDiscretiser
  (:action EqualFrequencyDiscretiser
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table ?in)
      (EqualFrequencyDiscretiser-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#EqualWidthDiscretiser
  (:action EqualWidthDiscretiser
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-Table ?in) (EqualWidthDiscretiser-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 2)))

  ; urn:kdplan:kd#FactorAnalysis
  (:action FactorAnalysis
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (FactorAnalysis-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#FeatureAgglomeration
  (:action FeatureAgglomeration
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (FeatureAgglomeration-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#FrequencyEncoder
  (:action FrequencyEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded_text_Absent_Encoded ?in)
      (FrequencyEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#IterativeImputer
  (:action IterativeImputer
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-NumericTable ?in) (IterativeImputer-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#KernelExpansion
  (:action KernelExpansion
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (KernelExpansion-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#LatentSemanticEncoder
  (:action LatentSemanticEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded ?in)
      (LatentSemanticEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#MaxAbsScaler
  (:action MaxAbsScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (MaxAbsScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#MeanImputer
  (:action MeanImputer
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-NumericTable ?in) (MeanImputer-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#MedianImputer
  (:action MedianImputer
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-NumericTable ?in) (MedianImputer-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#MinMaxScaler
  (:action MinMaxScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (MinMaxScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#NeighbourImputer
  (:action NeighbourImputer
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-NumericTable ?in) (NeighbourImputer-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#OneHotEncoder
  (:action OneHotEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded_text_Absent_Encoded ?in)
      (OneHotEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#OrdinalEncoder
  (:action OrdinalEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded_text_Absent_Encoded ?in)
      (OrdinalEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#PCA
  (:action PCA
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (PCA-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#PolynomialExpansion
  (:action PolynomialExpansion
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (PolynomialExpansion-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#PowerScaler
  (:action PowerScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (PowerScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#QuantileScaler
  (:action QuantileScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (QuantileScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#RandomProjection
  (:action RandomProjection
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (RandomProjection-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#RobustScaler
  (:action RobustScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (RobustScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#SplineExpansion
  (:action SplineExpansion
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (SplineExpansion-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#StandardScaler
  (:action StandardScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (StandardScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#TableToTransactions
  (:action TableToTransactions
    :parameters (?in - Table ?out - Transactions)
    :precondition (and (available ?in)
      (is-Table_numbers_Absent ?in)
      (TableToTransactions-makes ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#TfidfEncoder
  (:action TfidfEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded ?in)
      (TfidfEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#TruncatedSVD
  (:action TruncatedSVD
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (TruncatedSVD-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#VarianceFilter
  (:action VarianceFilter
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (VarianceFilter-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

)
; Written by kdplan, checksum c961186d
