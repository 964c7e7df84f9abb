(define (domain knowledge-discovery)
  (:requirements :strips :typing :action-costs)
  (:types
    Knowledge - object
    Dataset - Knowledge
    Table - Dataset
    MiningResult - Knowledge
    Model - MiningResult
    PredictiveModel - Model
    Regressor - PredictiveModel
    Evaluation - Knowledge
    Ensemble - PredictiveModel
    Ensemble_Regressor - Ensemble
    goal - object
  )
  (:constants
    goal-Regressor goal-Evaluation no-goal - goal
  )
  (:predicates
    (available ?x - object)
    (achieved ?g - goal)
    (is-CompleteTable_NumericTable_RegressionTable ?x1 - object)
    (AdaBoostRegressor-makes ?x1 - object)
    (is-Regressor_composition_Single ?x1 - object)
    (BaggingRegressor-makes ?x1 - object)
    (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?x1 - object)
    (BayesianRidge-makes ?x1 - object)
    (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?x1 - object)
    (BinExpansion-makes ?x1 ?x2 - object)
    (is-Table ?x1 - object)
    (CalendarEncoder-makes ?x1 ?x2 - object)
    (is-Table_dates_Absent_Encoded ?x1 - object)
    (CharacterNGramEncoder-makes ?x1 ?x2 - object)
    (is-PredictiveModel ?x1 - object)
    (CrossValidation-makes ?x1 - object)
    (CyclicDateEncoder-makes ?x1 ?x2 - object)
    (is-NumericTable_RegressionTable ?x1 - object)
    (DecisionTreeRegressor-makes ?x1 - object)
    (ElasticNet-makes ?x1 - object)
    (EqualFrequencyDiscretiser-makes ?x1 ?x2 - object)
    (EqualWidthDiscretiser-makes ?x1 ?x2 - object)
    (ExtraTreesRegressor-makes ?x1 - object)
    (FactorAnalysis-makes ?x1 ?x2 - object)
    (FeatureAgglomeration-makes ?x1 ?x2 - object)
    (is-CompleteTable_LabelledTable_NumericTable ?x1 - object)
    (ForestSelection-makes ?x1 ?x2 - object)
    (is-Table_dates_Absent_Encoded_text_Absent_Encoded ?x1 - object)
    (FrequencyEncoder-makes ?x1 ?x2 - object)
    (GaussianProcessRegressor-makes ?x1 - object)
    (HistGradientBoostingRegressor-makes ?x1 - object)
    (HuberRegressor-makes ?x1 - object)
    (is-NumericTable ?x1 - object)
    (IterativeImputer-makes ?x1 ?x2 - object)
    (KNeighborsRegressor-makes ?x1 - object)
    (KernelExpansion-makes ?x1 ?x2 - object)
    (KernelRidge-makes ?x1 - object)
    (Lasso-makes ?x1 - object)
    (LatentSemanticEncoder-makes ?x1 ?x2 - object)
    (is-MixedTable_RegressionTable ?x1 - object)
    (LightGBMRegressor-makes ?x1 - object)
    (is-CompleteTable_MetricTable_NumericTable_RegressionTable ?x1 - object)
    (LinearRegression-makes ?x1 - object)
    (MLPRegressor-makes ?x1 - object)
    (is-CompleteTable_NumericTable ?x1 - object)
    (MaxAbsScaler-makes ?x1 ?x2 - object)
    (MeanImputer-makes ?x1 ?x2 - object)
    (MedianImputer-makes ?x1 ?x2 - object)
    (MinMaxScaler-makes ?x1 ?x2 - object)
    (MutualInformationSelection-makes ?x1 ?x2 - object)
    (NeighbourImputer-makes ?x1 ?x2 - object)
    (OneHotEncoder-makes ?x1 ?x2 - object)
    (OrdinalEncoder-makes ?x1 ?x2 - object)
    (PCA-makes ?x1 ?x2 - object)
    (PolynomialExpansion-makes ?x1 ?x2 - object)
    (PowerScaler-makes ?x1 ?x2 - object)
    (QuantileScaler-makes ?x1 ?x2 - object)
    (RandomForestRegressor-makes ?x1 - object)
    (RandomProjection-makes ?x1 ?x2 - object)
    (Ridge-makes ?x1 - object)
    (RobustScaler-makes ?x1 ?x2 - object)
    (SVR-makes ?x1 - object)
    (SplineExpansion-makes ?x1 ?x2 - object)
    (different ?x1 ?x2 - object)
    (StackingRegressor-makes ?x1 - object)
    (StandardScaler-makes ?x1 ?x2 - object)
    (is-LabelledTable_Table_dates_Absent_Encoded_text_Absent_Encoded ?x1 - object)
    (TargetEncoder-makes ?x1 ?x2 - object)
    (TfidfEncoder-makes ?x1 ?x2 - object)
    (TruncatedSVD-makes ?x1 ?x2 - object)
    (TunedRidge-makes ?x1 - object)
    (UnivariateSelection-makes ?x1 ?x2 - object)
    (VarianceFilter-makes ?x1 ?x2 - object)
    (VotingRegressor-makes ?x1 - object)
  )
  (:functions (total-cost) - number)

  ; urn:kdplan:kd#AdaBoostRegressor
  (:action AdaBoostRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable_RegressionTable ?in)
      (AdaBoostRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#BaggingRegressor
  (:action BaggingRegressor
    :parameters (?in - Regressor ?out - Ensemble_Regressor)
    :precondition (and (available ?in)
      (is-Regressor_composition_Single ?in)
      (BaggingRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#BayesianRidge
  (:action BayesianRidge
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (BayesianRidge-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#BinExpansion
  (:action BinExpansion
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (BinExpansion-makes ?in ?out))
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

  ; urn:kdplan:kd#CrossValidation
  (:action CrossValidation
    :parameters (?in - PredictiveModel ?out - Evaluation)
    :precondition (and (available ?in) (is-PredictiveModel ?in) (CrossValidation-makes ?out))
    :effect (and (available ?out) (achieved goal-Evaluation) (increase (total-cost) 1)))

  ; urn:kdplan:kd#CyclicDateEncoder
  (:action CyclicDateEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-Table ?in) (CyclicDateEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#DecisionTreeRegressor
  (:action DecisionTreeRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-NumericTable_RegressionTable ?in)
      (DecisionTreeRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#ElasticNet
  (:action ElasticNet
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (ElasticNet-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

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

  ; urn:kdplan:kd#ExtraTreesRegressor
  (:action ExtraTreesRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-NumericTable_RegressionTable ?in)
      (ExtraTreesRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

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

  ; urn:kdplan:kd#ForestSelection
  (:action ForestSelection
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_LabelledTable_NumericTable ?in)
      (ForestSelection-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#FrequencyEncoder
  (:action FrequencyEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded_text_Absent_Encoded ?in)
      (FrequencyEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#GaussianProcessRegressor
  (:action GaussianProcessRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (GaussianProcessRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#HistGradientBoostingRegressor
  (:action HistGradientBoostingRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-NumericTable_RegressionTable ?in)
      (HistGradientBoostingRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#HuberRegressor
  (:action HuberRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (HuberRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#IterativeImputer
  (:action IterativeImputer
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in) (is-NumericTable ?in) (IterativeImputer-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#KNeighborsRegressor
  (:action KNeighborsRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (KNeighborsRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#KernelExpansion
  (:action KernelExpansion
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (KernelExpansion-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#KernelRidge
  (:action KernelRidge
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (KernelRidge-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#Lasso
  (:action Lasso
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (Lasso-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#LatentSemanticEncoder
  (:action LatentSemanticEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-Table_dates_Absent_Encoded ?in)
      (LatentSemanticEncoder-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#LightGBMRegressor
  (:action LightGBMRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-MixedTable_RegressionTable ?in)
      (LightGBMRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#LinearRegression
  (:action LinearRegression
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable ?in)
      (LinearRegression-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#MLPRegressor
  (:action MLPRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (MLPRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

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

  ; urn:kdplan:kd#MutualInformationSelection
  (:action MutualInformationSelection
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_LabelledTable_NumericTable ?in)
      (MutualInformationSelection-makes ?in ?out))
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

  ; urn:kdplan:kd#RandomForestRegressor
  (:action RandomForestRegressor
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-NumericTable_RegressionTable ?in)
      (RandomForestRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#RandomProjection
  (:action RandomProjection
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (RandomProjection-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#Ridge
  (:action Ridge
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (Ridge-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#RobustScaler
  (:action RobustScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (RobustScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#SVR
  (:action SVR
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (SVR-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#SplineExpansion
  (:action SplineExpansion
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_ScaledTable ?in)
      (SplineExpansion-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#StackingRegressor
  (:action StackingRegressor
    :parameters (?in1 - Regressor ?in2 - Regressor ?out - Ensemble_Regressor)
    :precondition (and (available ?in1)
      (is-Regressor_composition_Single ?in1)
      (available ?in2)
      (is-Regressor_composition_Single ?in2)
      (different ?in1 ?in2)
      (StackingRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#StandardScaler
  (:action StandardScaler
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (StandardScaler-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#TargetEncoder
  (:action TargetEncoder
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-LabelledTable_Table_dates_Absent_Encoded_text_Absent_Encoded ?in)
      (TargetEncoder-makes ?in ?out))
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

  ; urn:kdplan:kd#TunedRidge
  (:action TunedRidge
    :parameters (?in - Table ?out - Regressor)
    :precondition (and (available ?in)
      (is-CompleteTable_MetricTable_NumericTable_RegressionTable_ScaledTable ?in)
      (TunedRidge-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

  ; urn:kdplan:kd#UnivariateSelection
  (:action UnivariateSelection
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_LabelledTable_NumericTable ?in)
      (UnivariateSelection-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#VarianceFilter
  (:action VarianceFilter
    :parameters (?in - Table ?out - Table)
    :precondition (and (available ?in)
      (is-CompleteTable_NumericTable ?in)
      (VarianceFilter-makes ?in ?out))
    :effect (and (available ?out) (increase (total-cost) 1)))

  ; urn:kdplan:kd#VotingRegressor
  (:action VotingRegressor
    :parameters (?in1 - Regressor ?in2 - Regressor ?out - Ensemble_Regressor)
    :precondition (and (available ?in1)
      (is-Regressor_composition_Single ?in1)
      (available ?in2)
      (is-Regressor_composition_Single ?in2)
      (different ?in1 ?in2)
      (VotingRegressor-makes ?out))
    :effect (and (available ?out) (achieved goal-Regressor) (increase (total-cost) 1)))

)
; Written by kdplan, checksum 73b068a8
